part_module(vulkan part_scene)
