"""Whether two texts say the same thing. One unexplained difference means that they do not."""
