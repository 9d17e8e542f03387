/* Builds a file into the executable. The source's OBJECT_DEPENDS must name the file. */
#ifndef PART_BASE_EMBED_H
#define PART_BASE_EMBED_H

/* Defines the char arrays `name`, with the file's bytes, and `name_end`, with a NUL just after them. */
#define EMBED(name, path)                                                                                    \
    __asm__(".pushsection .rodata\n.global " #name ", " #name "_end\n.hidden " #name ", " #name              \
            "_end\n" #name ":\n.incbin \"" path "\"\n" #name "_end:\n.byte 0\n.popsection")

#endif
