# DeepPurple's "linear" run, with the paper's final 15 features. See docs/papers.md.
annotator: {type: tensor}

tables:
  pmi: {type: word_pairs}
  affect: {type: affect}

features:
  - {type: soft_hit_rates, table: pmi, words: content, form: lemma, max_order: 4}
  - {type: soft_hit_rates, table: pmi, words: adjectives, form: lemma, max_order: 1}
  - {type: soft_hit_rates, table: pmi, words: nouns, form: lemma, max_order: 1}
  - {type: soft_hit_rates, table: pmi, words: adverbs, form: lemma, max_order: 1}
  - {type: soft_hit_rates, table: pmi, words: verbs, form: lemma, max_order: 1}
  - {type: hard_hit_rates, form: stem, max_order: 1}
  - {type: hard_hit_rates, words: content, form: stem, max_order: 1}
  - {type: skip_bigrams}
  - {type: containment, normalise: sum, max_order: 4}
  - {type: containment, normalise: product, max_order: 4}
  - {type: affect, table: affect, words: content, form: lemma}

head:
  type: per_domain
  domains: [MSRpar, MSRvid, OnWN, SMTeuroparl, SMTnews]
  head: {type: linear}
  fallback: {type: linear}

training:
  seed: 0
  labels: sts2012
  terms: Agirre et al. 2012; MSRpar is non-commercial, derived works included
  ridge_alpha: 10.0
  corpus: [gcide, framenet, gutenberg, wordnet_entries, movie_reviews, foldoc, masc, europarl,
           state_union, wordnet_examples, ud_ewt, inaugural]
  tagger: {width: 64, layers: 2, epochs: 24}
  word_forms: {size: 200000, min_count: 2}
  tables:
    pmi:
      build: pmi
      read: {words: content, form: lemma}
      counting: {vocabulary: 60000, min_count: 3, window: 10}
      options: {alpha: 0.8, max_pairs: 2000000}
    affect:
      build: affect
      read: {words: content, form: lemma}
      counting: {vocabulary: 60000, min_count: 3, window: 4}
      files:
        norms: {file: affect/glasgow_norms.csv, name: Glasgow Norms (Scott et al. 2019), terms: CC BY}
      options: {contexts: 20000, seeds: 1500}
