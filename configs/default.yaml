# The default model. docs/models.md describes it; scripts/rebuild_checkpoint.py builds it.
tables:
  vectors: {type: word_vectors}

features:
  - {type: hard_hit_rates, max_order: 4}
  - {type: soft_hit_rates, table: vectors, max_order: 4}
  - {type: alignment, table: vectors}
  - {type: centroid, table: vectors}
  - {type: containment, max_order: 2}
  - {type: skip_bigrams}
  - {type: character_lcs}

head: {type: linear}

training:
  seed: 0
  labels: stsb_train
  ridge_alpha: 10.0
  tables:
    vectors:
      build: distil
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
      distillation:
        vocabulary: 40000
        buckets: 16384
        dimensions: 256
        epochs: 8
        batch_size: 1024
        vector_rate: 0.005
        weight_rate: 0.02
        misspelt: 50000
        word_loss: 0.1
