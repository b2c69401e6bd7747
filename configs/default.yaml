# The default model. docs/models.md describes it; scripts/rebuild_checkpoint.py builds it.
tables:
  vectors: {type: contextual_vectors}
  matches: {type: integer_vectors}  # few dimensions, as each pair of words is compared
  network: {type: word_network}
  cues: {type: cues}
  spellings: {type: spellings}
  costs: {type: word_costs}

spelling: {type: respelling-2, table: spellings, cues: cues}
equivalence: {type: equivalence-2, table: matches, costs: costs, unmatched_cost: 1.2}
rule_sets: {ranker: english-2}

features:
  - {type: centroid, table: vectors}
  - {type: alignment, table: matches}
  - {type: match_profile, table: matches}
  - {type: word_network, table: matches, network: network}
  - {type: lengths, scale: 20}
  - {type: signs}
  - {type: negation, table: cues}
  - {type: antonyms, table: cues}
  - {type: numbers, table: cues}
  - {type: word_order, table: matches, cues: cues}

head:
  type: additive
  units: 8
  groups:
    overall meaning:
      features: [vectors.centroid, length_short, length_long, matches.word_network_1]
    word matches:
      features:
        - matches.alignment_short
        - matches.alignment_long
        - matches.matched_above_20
        - matches.matched_above_40
        - matches.matched_above_60
        - matches.matched_above_80
        - matches.matched_above_100
        - matches.unmatched_less
        - matches.unmatched_more
        - length_long
    words in context:
      features: [matches.word_network_1, matches.word_network_2, matches.word_network_3,
                 matches.word_network_4, length_long]
    # What a contrast costs depends on how alike the rest is, and two contrasts can cancel.
    negation:
      gate: cues.negation
      features: [cues.antonyms, vectors.centroid, matches.matched_above_100,
                 matches.unmatched_more, matches.word_network_2, length_long]
    antonyms:
      gate: cues.antonyms
      features: [cues.negation, matches.swapped_roles, vectors.centroid, matches.matched_above_100,
                 matches.unmatched_more, matches.word_network_2, length_long]
    different numbers:
      gate: cues.number_conflict
      features: [vectors.centroid, matches.matched_above_100, matches.unmatched_more,
                 matches.word_network_2, length_long]
    a number on one side:
      gate: cues.number_added
      features: [vectors.centroid, length_long]
    a number respelled:
      gate: cues.number_respelled
      features: [vectors.centroid, length_long]
    swapped roles:
      gate: matches.swapped_roles
      features: [cues.antonyms, vectors.centroid, matches.matched_above_100,
                 matches.unmatched_more, matches.word_network_2, length_long]
    different signs:
      gate: signs
      features: [vectors.centroid, matches.unmatched_more, length_long]
    reordered words:
      gate: matches.crossed_alignment
      features: [vectors.centroid, length_long]

training:
  seed: 0
  distil:
    teachers:  # the first encodes all the text, and the others only `sentences` and `edits`
      - {name: sentence-transformers/all-MiniLM-L6-v2, terms: Apache-2.0}
      - {name: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2, terms: Apache-2.0}
    teacher_weights: [1.0, 0.7]  # in the space that the student learns in
    words: 80000  # each is also encoded alone
    max_words: 40
    sentences:  # at most so many sentences, or pairs, from each source or file of the corpus
      stsb_train: 50000
      ud_ewt: 8000
      wordnet_examples: 15000
      wordnet_definitions: 30000
      masc: 12000
      europarl: 12000
      state_union: 3000
      movie_reviews: 3000
      framenet: 8000
      "*.txt.gz": 4000
      clinc150.txt.gz: 8000
      coco.txt.gz: 8000
      goemotions.txt.gz: 12000
      headlines-clickbait.txt.gz: 18000
      headlines-uci.txt.gz: 8000
      tatoeba.txt.gz: 30000
      wikinews.txt.gz: 8000
      wikipedia.txt.gz: 15000
      "*.pairs.tsv.gz": 2000
      coco.pairs.tsv.gz: 6000
      snli.pairs.tsv.gz: 12000
      snli-counterfactual.pairs.tsv.gz: 5000
      sugarcrepe.pairs.tsv.gz: 7000
      tatoeba.pairs.tsv.gz: 9000
    edits:  # edited copies of sentences from each
      stsb_train: 25000
      wordnet_examples: 4000
      wordnet_definitions: 10000
      ud_ewt: 4000
      masc: 5000
      europarl: 6000
      "*.txt.gz": 1000
      coco.txt.gz: 4000
      headlines-clickbait.txt.gz: 6000
      headlines-uci.txt.gz: 3000
      tatoeba.txt.gz: 8000
      wikinews.txt.gz: 6000
      snli.pairs.tsv.gz: 12000
    more_sentences:  # for the first teacher alone, and in no pair
      ud_ewt: 4000
      wordnet_examples: 20000
      wordnet_definitions: 35000
      masc: 10000
      europarl: 6000
      state_union: 4000
      movie_reviews: 5000
      framenet: 15000
      "*.txt.gz": 25000
      coco.txt.gz: 15000
      tatoeba.txt.gz: 70000
      "*.pairs.tsv.gz": 2500
    more_edits: 60000
    distillation:
      vocabulary: 40000
      buckets: 14336
      dimensions: 256
      epochs: 8
      batch_size: 2048
      vector_rate: 0.005
      weight_rate: 0.02
      window_rate: 0.01
      window: {own_classes: 4000, shared_classes: 1000, inputs: 64, sum_inputs: 64, units: 128}
      misspelt: 50000
      pair_loss: 4
      word_loss: 0.2
  inflection_pull: 1.5  # how far the forms of a word are drawn together
  match_dimensions: 64
  unknown_scale: 0.7
  word_network: {words: 8000, dimensions: 8, units: 32}
  own_classes: 700
  teacher_pairs:
    neighbours: 700000
    random: 60000
    scale: [[0, 0], [1, 0.4], [2, 1.2], [3, 2.3], [4, 3.6], [4.5, 4.35], [4.75, 4.75], [5, 5]]
    bounds: {contradiction: [0, 2.8], negation: [0, 2.8], negative: [0, 3.3], paraphrase: [3.6, 5]}
  judged_pairs:
    name: cross-encoder/stsb-roberta-base
    terms: Apache-2.0
    pairs: {corpus: 30000, neighbours: 76000, edits: 18000}
  paws_scores: [2.8, 4.9]  # of a pair that is no paraphrase, and of one that is
  entailed_pairs: {above: 0.8, score: 4.9}  # those of `equivalence.entailment` that are the same
  long_pairs:
    paragraphs: {count: 20000, sentences: 10}
    pages: {count: 1500, sentences: 300}
  rule_pairs:  # `score` is for similarity, and `same` for equivalence
    max_words: 14  # in a long sentence, people forgive a contrast more than these scores do
    rules:
      negation: {pairs: 2000, score: 2.3}
      antonym: {pairs: 2000, score: 2.3, same: 0}
      number: {pairs: 2000, score: 2.55}
      roles: {pairs: 2000, score: 2.3, same: 0}
      sign: {pairs: 600, score: 3.5}
      swapped_neighbours: {pairs: 1000, same: 0.1}
      negated_antonym: {pairs: 300, score: 4.0}
      converse: {pairs: 300, score: 4.0}
      passive: {pairs: 300, score: 4.8, same: 1}
      aspect: {pairs: 1200, score: 4.9, same: 1}
      fronted: {pairs: 600, score: 4.9, same: 1}
      conjuncts: {pairs: 800, score: 4.9, same: 1}
      currency: {pairs: 150, score: 4.9, same: 1}
      courtesy: {pairs: 800, score: 4.8, same: 1}
      article: {pairs: 800, score: 4.85, same: 1}
      alternative: {pairs: 4000, same: 0}
      other_word: {pairs: 2000, same: 0}
  joint:
    # The tables would learn the few human labels by heart, so they get none of STS-B's, and
    # PAWS' with a low weight.
    pairs: {teacher: 200, judged: 200, rules: 64, entailed: 48, paragraphs: 6, paws: 12}
    head_pairs: {teacher: 800, judged: 400, human: 192, paws: 64, paragraphs: 32, pages: 32}
    loss_weights: {teacher: 1.0, judged: 1.5, human: 7.0, rules: 0.6, entailed: 0.6, paws: 0.1,
                   paragraphs: 0.2, pages: 0.15}
    alignment_share: 0.55
    contrasts: [cues.negation, cues.antonyms, cues.number_conflict, matches.swapped_roles]
    tables: [matches, vectors]
    kept_share: 0.5
    head_steps: 1500
    steps: 1500
    head_rate: 0.004
    network_rate: 0.01
    vector_rate: 0.0015
    weight_rate: 0.003
    final_loss_weights: {teacher: 3.0, judged: 1.0, human: 9.0, rules: 0.7, entailed: 2.0, paws: 1.7,
                         paragraphs: 0.6, pages: 0.2}
    final_head_rate: 0.008
    final_contrast_margin: 0.5
  equivalence:
    network: {dimensions: 8, units: 32}
    stsb_ramp: [3.5, 4.5]  # the ratings that count as 0 and as 1
    judged_ramp: [3.8, 4.6]
    corpus_labels: {paraphrase: 1, rewrite: 0.8, split: 0.8, same-act: 0.8, negative: 0, negation: 0,
                    contradiction: 0, neutral: 0, nonsense: 0}
    unlike: {pairs: 60000, below: 3.3, max_bytes: 50}  # of those that the teacher has rated
    entailment:
      name: cross-encoder/nli-deberta-v3-base
      terms: Apache-2.0
      max_words: 11
      neighbours: 5000
      edits: 6000
      unlisted_trust: 0.4  # multiplies the label where a close word, but no synonym, is put in
    training:
      pairs: {human: 96, judged: 128, paws: 16, corpus: 128, rules: 128, entailment: 128, unlike: 192}
      max_differences: {corpus: 6}
      steps: 4000
      rate: 0.01
      class_decay: 0.15
