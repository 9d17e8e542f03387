part_module(sim part_govern part_profile)
