part_module(broker part_gpu)
