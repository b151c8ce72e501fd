/* What a container or a batch system allows this process, by Linux's control groups of either
   version. Each is the least over its group and those above it, and INFINITY if there is none.
   `root` is the folder that holds proc/ and sys/: "" for the machine's own. */
#ifndef VIC_BASE_CONTROL_GROUP_H
#define VIC_BASE_CONTROL_GROUP_H

double vic_group_bytes(const char *root);

/* Seconds of processor time in each second. */
double vic_group_cores(const char *root);

#endif
