#ifndef VIC_MS_IO_PARTS_H
#define VIC_MS_IO_PARTS_H

#ifdef __cplusplus
extern "C" {
#endif

/* If `path` is a selection from other tables or a concatenation of them, gives the path of each. */
void vic_visit_table_parts(const char *path, void (*visit)(void *context, const char *part),
                           void *context);

#ifdef __cplusplus
}
#endif

#endif
