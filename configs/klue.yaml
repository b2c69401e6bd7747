# KLUE-CORE's submitted features: 22 alignments and 2 z-scores. See docs/papers.md.
annotator: {type: tensor}

tables:
  wordnet: {type: wordnet}
  window: {type: distributional}
  dm: {type: distributional}

features:
  - {type: alignment, table: wordnet, measure: path_or_same, words: keywords, form: lemma}
  - {type: alignment, table: wordnet, measure: wu_palmer_or_same, words: keywords, form: lemma}
  - {type: alignment, table: wordnet, measure: leacock_chodorow_or_same, words: keywords, form: lemma}
  - {type: alignment, table: window, measure: composite, words: keywords, form: tagged_lemma}
  - {type: alignment, table: window, measure: strict_composite, words: keywords, form: tagged_lemma}
  - {type: alignment, table: window, measure: rank, words: keywords, form: tagged_lemma}
  - {type: alignment, table: window, measure: full_angle, words: keywords, form: tagged_lemma}
  - {type: alignment, table: dm, measure: composite, words: keywords, form: tagged_lemma}
  - {type: alignment, table: dm, measure: strict_composite, words: keywords, form: tagged_lemma}
  - {type: alignment, table: dm, measure: rank, words: keywords, form: tagged_lemma}
  - {type: alignment, table: dm, measure: full_angle, words: keywords, form: tagged_lemma}
  - {type: centroid_z_score, table: window, form: tagged_lemma, limit: null}
  - {type: centroid_z_score, table: dm, form: tagged_lemma, limit: null}

head:
  type: per_domain
  domains: [def, smt, def+smt, msr]

training:
  base: deeppurple
  labels: sts2012
  terms: Agirre et al. 2012; MSRpar is non-commercial, derived works included
  ridge_alpha: 1.0
  pools:
    def: [OnWN]
    smt: [SMTeuroparl, SMTnews]
    def+smt: [OnWN, SMTeuroparl, SMTnews]
    msr: [MSRpar, MSRvid]
  corpus: [gcide, framenet, gutenberg, wordnet_entries, movie_reviews, foldoc, masc, europarl,
           state_union, wordnet_examples, ud_ewt, inaugural]
  tables:
    wordnet: {build: wordnet}
    window:
      build: distributional
      read: {words: all, form: tagged_lemma}
      counting: {vocabulary: 60000, min_count: 3, window: 2}
      files: &wordsim
        ratings:
          file: wordsim/EN-WS-353-ALL.txt
          name: WordSim-353 (Finkelstein et al. 2002)
          terms: only six regression weights are fitted on it
      options: {weighting: log-likelihood, targets: 17000, contexts: 30000, dimensions: 300}
    dm:
      build: distributional
      read: {words: content, form: tagged_lemma}
      counting: {vocabulary: 60000, min_count: 3, window: 5}
      files: *wordsim
      options: {weighting: ppmi, targets: 17000, contexts: 30000, dimensions: 300}
