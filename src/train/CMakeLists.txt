part_module(train part_sim part_capture)
part_ship(loads *.csv)
