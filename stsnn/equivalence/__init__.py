"""Whether two texts say the same thing: whether any one difference is left unexplained."""
