part_module(study part_sim)
