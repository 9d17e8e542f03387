part_module(ration part_control)
