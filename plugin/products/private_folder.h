/* The hidden folder in which a run writes its products, and what becomes of it if the run is
   killed.

   .viclean-XXXXXX/owner    locked for as long as the run lives; names its machine
                   fresh/   the new files, renamed ready/ once all the earlier ones have made way
                   earlier/ those earlier files

   A `parent` ends with a slash, or is empty for the current folder. */
#ifndef VIC_PRODUCTS_PRIVATE_FOLDER_H
#define VIC_PRODUCTS_PRIVATE_FOLDER_H

#include <limits.h>
#include <stdbool.h>

#define VIC_PRIVATE_NAME ".viclean-XXXXXX"

typedef struct {
    char path[PATH_MAX]; /* empty if there is no folder */
    int owner;
} vic_private_folder;

typedef enum {
    VIC_FRESH,
    VIC_READY,
    VIC_EARLIER,
} vic_private_part;

/* These return false with errno set. */
bool vic_make_private_folder(const char *parent, vic_private_folder *folder);

/* Of the file `name` in that part, or with "" of the part itself. */
bool vic_private_path(const vic_private_folder *folder, vic_private_part part, const char *name,
                      char path[PATH_MAX]);

/* Gives the parent one whole set of files, the new if they are ready and else the earlier, and
   removes the folder. One that holds a file which cannot be moved is left. */
void vic_close_private_folder(vic_private_folder *folder);

/* Waits until no other run is moving files in `parent`, and keeps it so until the descriptor is
   closed; -1 if the parent cannot be read. */
int vic_lock_parent(const char *parent);

/* Closes the folders of runs that were killed. */
void vic_close_abandoned_folders(const char *parent, bool has_lock);

#endif
