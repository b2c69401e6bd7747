/* Scores how alike two English texts are, from 0 to 5. See docs/embedding.md.
 *
 * No function throws, and any number of threads may share a model.
 */
#ifndef STSNN_H
#define STSNN_H

#include <stddef.h> /* NOLINT(modernize-deprecated-headers): a C header */

#if defined(_WIN32) && defined(STSNN_BUILDING)
#define STSNN_API __declspec(dllexport)
#elif defined(_WIN32)
#define STSNN_API
#else
#define STSNN_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using) */
typedef struct stsnn_model stsnn_model;

/* UTF-8, of up to 8,192 bytes. It needs no closing NUL. */
typedef struct stsnn_text {
  const char* data;
  size_t size;
} stsnn_text;
/* NOLINTEND(modernize-use-using) */

/* Maps a file from `stsnn export --format native`. NULL on an error. */
STSNN_API stsnn_model* stsnn_open(const char* path);

/* Writes a score from 0 to 5 for each of `count` pairs. 0 on success, and -1 on an error. */
STSNN_API int stsnn_score(const stsnn_model* model, const stsnn_text* left, const stsnn_text* right,
                          size_t count, float* scores);

/* As `stsnn_score`, but from 0 to 1: how likely the two texts say the same thing. */
STSNN_API int stsnn_equivalence(const stsnn_model* model, const stsnn_text* left,
                                const stsnn_text* right, size_t count, float* equivalence);

/* The cause of this thread's last error, valid until its next one. Never NULL. */
STSNN_API const char* stsnn_error(void);

/* No other thread may still be using the model. NULL is allowed. */
STSNN_API void stsnn_close(stsnn_model* model);

#ifdef __cplusplus
}
#endif

#endif
