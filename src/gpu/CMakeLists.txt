part_module(gpu part_formats Threads::Threads ${CMAKE_DL_LIBS})
