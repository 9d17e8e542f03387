"""part-render's wattmeter, on stand-in cards that draw a steady power."""

import math

from machine import BUILD, GPU_IS_LOST, I915, NOT_SUPPORTED, RDNA3, MachineTest, main


class WattmeterTest(MachineTest):
    def read(self, seconds, *ids):
        """The latest power, and the energy over the time taken."""
        result = self.part(seconds, *ids, executable=BUILD / "tests/watts")
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertEqual([card.writes for card in self.cards], [0] * len(self.cards))
        return [float(word) for word in result.stdout.split()]

    def assert_reads(self, watts, seconds, *ids):
        for reading_w in self.read(seconds, *ids):
            self.assertAlmostEqual(reading_w, watts, delta=0.15 * watts)

    def assert_unknown(self, seconds, *ids):
        self.assertEqual([math.isnan(reading_w) for reading_w in self.read(seconds, *ids)], [True, True])

    def test_it_sums_each_named_card_once_and_leaves_the_others_alone(self):
        first, other, radeon = self.add(idle_w=100), self.add(idle_w=200), self.add(RDNA3, idle_w=60)
        self.assert_reads(160, 0.55, "cpu", first.id, radeon.id, first.id, "0000:7f:00.0")
        self.assertEqual(other.calls, 0)

    def test_a_run_shorter_than_a_sample_has_its_energy(self):
        self.assert_reads(120, 0.03, self.add(idle_w=120).id)

    def test_a_card_with_only_a_counter_has_a_power(self):
        power_w, mean_w = self.read(1.05, self.add(I915, idle_w=80).id)
        self.assertAlmostEqual(power_w, 80, delta=25)  # the counter moves five times between samples
        self.assertAlmostEqual(mean_w, 80, delta=12)

    def test_software_devices_cost_no_driver_call(self):
        cards = self.add(), self.add(RDNA3)
        self.assert_unknown(0.01, "cpu", "cpu-vulkan")
        self.assertEqual([card.calls for card in cards], [0, 0])
        for name, loads_nvml in ("cpu-vulkan", False), (cards[0].id, True):
            result = self.part(
                0, name, executable=BUILD / "tests/watts", env=self.env | {"LD_DEBUG": "files"}
            )
            self.assertEqual("libstandin-nvml" in result.stderr, loads_nvml)

    def test_a_card_without_readings_makes_the_sum_unknown(self):
        good = self.add()
        mute, lost = (
            self.add(power_error=NOT_SUPPORTED, energy_error=NOT_SUPPORTED),
            self.add(read_error=GPU_IS_LOST),
        )
        self.assert_unknown(0.15, good.id, mute.id)
        self.assert_unknown(0.15, lost.id)


if __name__ == "__main__":
    main()
