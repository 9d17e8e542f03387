part_module(base m Threads::Threads)
