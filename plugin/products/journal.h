/* The folder in which a cube's planes wait: a file of pixels for each product, and a log that is
   only ever added to. Each entry has a checksum, so what a kill or a crash has torn is not read
   back. */
#ifndef VIC_PRODUCTS_JOURNAL_H
#define VIC_PRODUCTS_JOURNAL_H

#include <stdbool.h>
#include <stddef.h>

#include "base/memory.h"

typedef struct vic_journal vic_journal;

/* Opens or makes the folder, for this run alone. What it holds for any other `job` is dropped, and
   `*was_anothers` set. NULL with errno set, to EWOULDBLOCK if another run has it. */
vic_journal *vic_journal_open(const char *folder, const char *job, bool *was_anothers);
void vic_journal_free(vic_journal *journal);

const char *vic_journal_folder(const vic_journal *journal);

/* The next entry, which the caller frees; NULL after the last. Read them all before adding any. */
char *vic_journal_next(vic_journal *journal, size_t *size);

/* Several threads may add at once. False with errno set. */
bool vic_journal_add(vic_journal *journal, const void *bytes, size_t size);

/* A descriptor of the product's file, which is made if need be; -1 with errno set. */
int vic_journal_pixels(const vic_journal *journal, const char *product);

/* Removes its files, of which the open ones can still be read, and the folder if that empties it.
 */
void vic_journal_remove(vic_journal *journal);

#endif
