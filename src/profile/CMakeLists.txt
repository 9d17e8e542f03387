part_module(profile part_formats)
part_ship(cards *.json)
