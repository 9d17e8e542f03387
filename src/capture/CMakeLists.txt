part_module(capture part_formats)
