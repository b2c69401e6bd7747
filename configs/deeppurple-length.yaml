# DeepPurple's "length" run: its fallback head is hierarchical. See docs/papers.md.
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
  fallback: {type: length_gated, bounds: [10, 20, 30]}

training:
  base: deeppurple
  labels: sts2012
  terms: Agirre et al. 2012; MSRpar is non-commercial, derived works included
  ridge_alpha: 10.0
