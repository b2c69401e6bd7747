# The default model. docs/models.md describes it; scripts/rebuild_checkpoint.py builds it.
tables:
  vectors: {type: word_vectors}
  matches: {type: word_vectors}  # few dimensions, as each pair of words is compared
  cues: {type: cues}

features:
  - {type: centroid, table: vectors}
  - {type: alignment, table: matches}
  - {type: match_profile, table: matches}
  - {type: soft_hit_rates, table: matches, max_order: 2}
  - {type: hard_hit_rates, max_order: 2}
  - {type: lengths}
  - {type: negation, table: cues}
  - {type: antonyms, table: cues}
  - {type: numbers, table: cues}
  - {type: word_order, table: matches, cues: cues}

head:
  type: additive
  units: 8
  groups:
    overall meaning:
      features: [vectors.centroid, length_short, length_long]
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
    shared phrases:
      features: [hard_hit_rate_1, hard_hit_rate_2, matches.soft_hit_rate_1, matches.soft_hit_rate_2]
    # What a contrast costs depends on how alike the rest is, and two contrasts can cancel.
    negation:
      gate: cues.negation
      features: [cues.antonyms, vectors.centroid, matches.matched_above_100,
                 matches.unmatched_more, hard_hit_rate_1, length_long]
    antonyms:
      gate: cues.antonyms
      features: [cues.negation, matches.swapped_roles, vectors.centroid, matches.matched_above_100,
                 matches.unmatched_more, hard_hit_rate_1, length_long]
    different numbers:
      gate: cues.number_conflict
      features: [vectors.centroid, matches.matched_above_100, matches.unmatched_more,
                 hard_hit_rate_1, length_long]
    a number on one side:
      gate: cues.number_added
      features: [vectors.centroid, length_long]
    a number respelled:
      gate: cues.number_respelled
      features: [vectors.centroid, length_long]
    swapped roles:
      gate: matches.swapped_roles
      features: [cues.antonyms, vectors.centroid, matches.matched_above_100,
                 matches.unmatched_more, hard_hit_rate_1, length_long]
    reordered words:
      gate: matches.crossed_alignment
      features: [vectors.centroid, length_long]

training:
  seed: 0
  distil:
    teacher:
      name: sentence-transformers/all-MiniLM-L6-v2
      terms: Apache-2.0
      fine_tuning: {epochs: 2, batch_size: 16, learning_rate: 3.0e-5}
    max_words: 32
    sentences:  # at most so many from each source
      stsb_train: 50000
      ud_ewt: 50000
      wordnet_examples: 50000
      wordnet_definitions: 50000
      masc: 50000
      europarl: 8000
      state_union: 8000
    edits:  # edited copies of sentences from each source
      stsb_train: 90000
      wordnet_examples: 15000
      wordnet_definitions: 10000
      ud_ewt: 10000
      masc: 15000
    distillation:
      vocabulary: 40000
      buckets: 16384
      dimensions: 256
      epochs: 4
      batch_size: 2048
      vector_rate: 0.005
      weight_rate: 0.02
      misspelt: 50000
      word_loss: 0.1
  match_dimensions: 64
  neighbour_pairs: 60000
  rule_pairs:
    max_words: 14  # in a long sentence, people forgive a contrast more than these scores do
    rules:
      negation: {pairs: 2000, score: 2.5}
      antonym: {pairs: 2000, score: 2.5}
      number: {pairs: 2000, score: 2.75}
      roles: {pairs: 2000, score: 2.5}
      respelled_number: {pairs: 300, score: 5.0}
      negated_antonym: {pairs: 300, score: 4.0}
      converse: {pairs: 300, score: 4.0}
      passive: {pairs: 300, score: 4.8}
      fronted: {pairs: 300, score: 4.9}
  joint:
    pairs: {teacher: 448, human: 32, rules: 32}
    loss_weights: {teacher: 1.0, human: 0.4, rules: 0.2}
    contrasts: [cues.negation, cues.antonyms, cues.number_conflict, matches.swapped_roles]
    head_steps: 1500
    steps: 1500
    head_rate: 0.003
    vector_rate: 0.0015
    weight_rate: 0.001
