part_module(govern part_gpu part_control)
