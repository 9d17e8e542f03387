part_module(train part_sim)
part_ship(loads *.csv)
