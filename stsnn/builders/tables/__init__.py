"""Word tables from corpora, WordNet and word lists."""
