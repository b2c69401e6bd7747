/* Prints the score and the equivalence of each tab-separated pair on standard input.
 *
 *     score_pairs model.stsnn < pairs.tsv
 */
#include <stdio.h>
#include <string.h>
#include <stsnn.h>

enum { LINE_BYTES = 2 * 8192 + 2 }; /* two of the longest texts, a tab and a line break */

/* Its size, or 0 at the end. What is kept of a longer line still has a text over the limit. */
static size_t read_line(char* line) {
  size_t size = 0;
  int byte = 0;
  while (byte != '\n' && size < LINE_BYTES && (byte = getchar()) != EOF) line[size++] = (char)byte;
  return size;
}

/* The cause of an error, or NULL. */
static const char* print_pair(const stsnn_model* model, const char* line, size_t size) {
  const char* tab = memchr(line, '\t', size);
  if (tab == NULL) return "it has no tab";
  if (line[size - 1] == '\n') --size;
  const stsnn_text left = {line, (size_t)(tab - line)};
  const stsnn_text right = {tab + 1, size - left.size - 1};
  float score = 0;
  float equivalence = 0;
  if (stsnn_score(model, &left, &right, 1, &score) != 0 ||
      stsnn_equivalence(model, &left, &right, 1, &equivalence) != 0) {
    return stsnn_error();
  }
  printf("%.6f\t%.6f\n", score, equivalence);
  return NULL;
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fputs("usage: score_pairs MODEL < PAIRS.tsv\n", stderr);
    return 2;
  }
  stsnn_model* model = stsnn_open(argv[1]);
  if (model == NULL) {
    fprintf(stderr, "%s\n", stsnn_error());
    return 1;
  }

  char line[LINE_BYTES];
  const char* error = NULL;
  for (size_t number = 1; error == NULL; ++number) {
    const size_t size = read_line(line);
    if (size == 0) break;
    error = print_pair(model, line, size);
    if (error != NULL) fprintf(stderr, "line %zu: %s\n", number, error);
  }
  stsnn_close(model);
  if (ferror(stdin) || fflush(stdout) != 0 || ferror(stdout)) {
    perror("score_pairs");
    return 1;
  }
  return error != NULL;
}
