/* All or nothing: files are written in a private folder beside their targets, and take their names
   only when every one is complete. The file added last goes first and comes last, so it is there
   only with all the others. */
#ifndef VIC_PRODUCTS_STAGING_H
#define VIC_PRODUCTS_STAGING_H

#include <stdbool.h>

#include "base/error.h"
#include "base/memory.h"

typedef struct vic_staging vic_staging;

/* Finishes or undoes the commits of killed runs in the folder of `name`, and removes their litter.
   vic_staging_begin does so too; call this before looking for earlier products. */
void vic_recover_products(const char *name);

/* For targets named `name` plus a suffix. Beginning and freeing at once tests that the place is
   writable. */
vic_status vic_staging_begin(const char *name, vic_staging **result, vic_error *error);

/* Gives the path, which does not exist yet and lives as long as `staging`, at which to write what
   is to be `name` plus `suffix`. A file may replace only a file. A folder replaces a whole folder,
   so the caller must first make sure that the old one may go. */
vic_status vic_staging_add(vic_staging *staging, const char *suffix, bool is_folder,
                           const char **path, vic_error *error);

/* Keeps other runs from committing in the folder until this one has. Call it before choosing what
   to retire. */
void vic_staging_hold(vic_staging *staging);

/* Has `name` plus `suffix`, a file or a whole folder, removed as part of the commit. */
vic_status vic_staging_retire(vic_staging *staging, const char *suffix, vic_error *error);

/* `written` is how the writing went. If it went well, everything takes its name; if that fails, the
   earlier files are put back. If it did not, it is returned, with `error` reworded to name the
   target instead of the temporary path. */
vic_status vic_staging_commit(vic_staging *staging, vic_status written, vic_error *error);

/* Removes whatever was not committed. */
void vic_staging_free(vic_staging *staging);
VIC_DEFINE_AUTO(vic_staging)

/* A file of the bytes, followed by the text `ending`. */
vic_status vic_write_bytes(const char *path, const char *bytes, size_t size, const char *ending,
                           vic_error *error);

/* Whether both exist and are one file or folder. `other` may be NULL. */
bool vic_same_file(const char *path, const char *other);

#endif
