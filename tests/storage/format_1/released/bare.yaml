# Every type of feature, with no option that has a default.
annotator: {type: tensor}
tables:
  matches: {type: word_vectors}
  cues: {type: cues}
  affect: {type: affect}
features:
  - {type: affect, table: affect}
  - {type: alignment, table: matches}
  - {type: antonyms, table: cues}
  - {type: centroid, table: matches}
  - {type: centroid_angle, table: matches}
  - {type: centroid_z_score, table: matches}
  - {type: character_lcs}
  - {type: character_substring}
  - {type: containment}
  - {type: hard_hit_rates}
  - {type: lengths}
  - {type: match_profile, table: matches}
  - {type: negation, table: cues}
  - {type: numbers, table: cues}
  - {type: skip_bigrams}
  - {type: soft_containment, table: matches}
  - {type: soft_hit_rates, table: matches}
  - {type: word_lcs, table: matches}
  - {type: word_order, table: matches}
head: {type: additive}
