"""How part-render finds, times and loses GPUs. Every card here is simulated, on a software driver."""

import csv
import re

from lavapipe import (
    NVIDIA_DRIVER,
    NVK_DRIVER,
    RADV_DRIVER,
    VulkanTest,
    environment,
    levels_apart,
    needs_lavapipe,
)
from machine import NVIDIA, RDNA3, MachineTest, main
from rendering import RENDERER, Picture

FRAME = ("courtyard", "--size", "100x70", "--spp", 2)
SOFTWARE = None
MEBIBYTE = 1 << 20


def card(bus, **settings):
    return {"driver": RADV_DRIVER, "bus": bus} | settings


@needs_lavapipe
class Listing(VulkanTest):
    def listed(self, *cards):
        self.plug_in(*cards)
        result = self.attempt("--list-devices")
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return [
            line.split(maxsplit=1)[1] for line in result.stdout.splitlines() if line.startswith("vulkan:")
        ]

    def used(self, *arguments):
        return [device["id"] for device in self.summary("courtyard", *arguments)["devices"]]

    def test_ids(self):
        cards = (
            card(1, driver=NVIDIA_DRIVER, serial=0xABCDEF0123),
            card(0x1A),
            card(3, driver=NVK_DRIVER),
            card(0),
        )
        *gpus, software = self.listed(*cards, SOFTWARE)
        ids = ["GPU-00000001-0000-4000-8000-00abcdef0123", "0000:1a:00.0", "0000:03:00.0", "vulkan-3"]
        self.assertEqual(gpus, [f"Simulated card {i}, {name}, 8.0 GiB" for i, name in enumerate(ids)])
        self.assertRegex(software, "llvmpipe.*, cpu-vulkan-4, .*, software$")

    def test_a_card_with_two_drivers_is_listed_once_under_the_one_that_can_render(self):
        self.assertEqual(len(self.listed(SOFTWARE, SOFTWARE)), 1)
        listed = self.listed(card(1, cannot_trace=1), card(1, serial=1), card(1, serial=2))
        self.assertEqual(listed, ["Simulated card 1, 0000:01:00.0, 8.0 GiB"])

    def test_a_card_without_ray_tracing_says_so(self):
        self.assertIn("it lacks ray-tracing pipelines", self.listed(card(1, cannot_trace=1))[0])

    def test_every_gpu_is_used_by_default_and_a_software_driver_only_on_request(self):
        self.plug_in(SOFTWARE, card(1), card(2))
        self.assertEqual(self.used(), ["0000:01:00.0", "0000:02:00.0"])
        self.plug_in(SOFTWARE)
        self.assertEqual(self.used(), ["cpu"])
        self.assertEqual(self.used("--device", "vulkan"), ["cpu-vulkan-0"])

    def test_without_a_driver(self):
        result = self.attempt("courtyard", "--device", "vulkan")
        self.assertEqual(result.returncode, 1)
        self.assertEqual(result.stderr, "part-render: cannot start Vulkan: no driver was found\n")

    def test_the_validation_layer_is_heard(self):
        self.plug_in(card(1, breaks_a_rule=1))
        self.assertRegex(
            self.attempt("courtyard").stderr,
            "part-render: warning: Vulkan: .*VUID-vkCmdTraceRaysKHR-size-04023",
        )


@needs_lavapipe
class Drawing(VulkanTest):
    def assert_as_on_cpu(self, picture, *arguments):
        self.assertLessEqual(levels_apart(picture, self.picture(*arguments, "--device", "cpu")), 0.5)

    def test_a_cpu_and_a_gpu_share_a_frame(self):
        self.plug_in(card(1))
        frames = (*FRAME, "--frames", 3)
        picture = self.picture(
            *frames, "--device", "cpu:1", "--device", "vulkan", "--record-tiles", "tiles.csv"
        )
        rows = csv.DictReader((self.folder / "tiles.csv").read_text().splitlines()[1:])
        self.assertEqual({row["device"] for row in rows if row["frame"] == "2"}, {"0", "1"})
        self.assert_as_on_cpu(picture, *frames)

    def test_rays_are_counted_as_on_the_cpu(self):
        self.plug_in(card(1))
        on_cpu, on_gpu = (self.record(*FRAME, "--device", device)[0][2] for device in ("cpu", "vulkan"))
        self.assertAlmostEqual(on_gpu / on_cpu, 1, delta=0.01)

    def test_time_comes_from_timestamps_that_wrap_round(self):
        self.plug_in(card(1, tile_s=1e-5))
        busy_s = self.summary(*FRAME)["devices"][0]["busy_s"]
        self.assertAlmostEqual(busy_s / sum(seconds for _, seconds in self.launches()), 1, delta=0.01)

    def test_many_samples_of_one_tile_are_cut_into_short_launches(self):
        self.plug_in(card(1, tile_s=1e-3))
        frame = ("courtyard", "--size", "5x3", "--spp", 1000)
        picture = self.picture(*frame)
        self.assertEqual(sum(tiles for tiles, _ in self.launches()), 1000)
        self.assertLess(max(seconds for _, seconds in self.launches()), 0.1)
        self.assert_as_on_cpu(picture, *frame)

    def test_a_fast_card_gets_full_launches_with_several_samples_in_each_thread(self):
        self.plug_in(card(1, tile_s=1e-6))
        frame = ("courtyard", "--size", "2x2", "--spp", 20001)
        picture = self.picture(*frame)
        tiles = [tiles for tiles, _ in self.launches()]
        self.assertEqual(max(tiles), 2048)
        self.assertLess(sum(tiles), 15000)
        on_cpu = self.picture(*frame, "--device", "cpu")
        self.assert_colour(picture.mean(), on_cpu.mean(), 1e-3 * max(on_cpu.mean()))

    def test_the_widest_and_the_tallest_image(self):
        self.plug_in(card(1))
        for size in ("8192x1", "1x8192"):
            with self.subTest(size):
                self.assert_as_on_cpu(self.picture("courtyard", "--size", size), "courtyard", "--size", size)

    def survive(self, *arguments):
        """Returns the one warning of a run that still makes the right picture."""
        result = self.attempt("--quiet", "--output", "survived.pfm", *FRAME, "--frames", 3, *arguments)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stderr, r"\Apart-render: warning: .+\n\Z")
        self.assert_as_on_cpu(Picture(self.folder / "survived.pfm"), *FRAME, "--frames", 3)
        return result.stderr

    def test_a_lost_card_has_its_tiles_redone(self):
        self.plug_in(card(1), card(2, lost_after=2))
        self.assertRegex(self.survive(), "Simulated card 1 failed.*the device was lost")

    def test_a_hung_card_is_given_up_and_does_not_hold_up_the_exit(self):
        self.plug_in(card(1, hangs_after=1))
        warning = self.survive("--device", "vulkan", "--device", "cpu")
        self.assertRegex(warning, "Simulated card 0 failed.*has not answered for 10 s")

    def test_losing_every_card_leaves_no_image(self):
        self.plug_in(card(1, lost_after=1), card(2, lost_after=1))
        result = self.attempt("--quiet", "--output", "picture.png", *FRAME)
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr.splitlines()[-1], "^part-render: (?!warning).*the device was lost")
        self.assertEqual(self.files(), ["vulkan"])

    def test_a_card_that_is_lost_while_it_opens_is_left_out(self):
        self.plug_in(card(1, lost_after=0))
        self.assertRegex(self.survive(), "Simulated card 0 is left out: .*the device was lost")

    def test_a_card_with_too_little_memory_is_left_out(self):
        self.plug_in(card(1, heap_bytes=MEBIBYTE / 2), card(2))
        found = re.search(
            r"card 0 is left out: .* needs ([\d.]+) MiB; 0.5 of its 0.5 MiB are free", self.survive()
        )
        needed_bytes = float(found[1]) * MEBIBYTE
        self.plug_in(card(1, budget_bytes=needed_bytes - MEBIBYTE / 8))
        self.assertRegex(self.survive(), f"needs {found[1]} MiB; .* of its 8192.0 MiB are free")
        self.plug_in(card(1, budget_bytes=needed_bytes + MEBIBYTE / 8))
        self.render(*FRAME, "--device", "vulkan")

    def test_a_buffer_larger_than_the_driver_allows_is_refused(self):
        self.plug_in(card(1, piece_bytes=MEBIBYTE / 2))
        self.assertRegex(self.survive(), "in one piece, and the driver allows 0.5 MiB")

    def test_an_allocation_may_fail_at_any_stage(self):
        for allowed in range(0, 100, 5):
            self.plug_in(card(1, allocations=allowed))
            result = self.attempt("--quiet", "courtyard", "--device", "vulkan")
            if result.returncode == 0:
                break
            warning = r"warning: Simulated card 0 is left out: its memory cannot hold .* an allocation failed"
            self.assertRegex(
                result.stderr, rf"\Apart-render: {warning}\npart-render: no device is left .*\n\Z"
            )
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertGreater(allowed, 10)


@needs_lavapipe
class Governed(MachineTest):
    def test_cards_are_matched_by_uuid_and_by_pci_address(self):
        _, nvidia, _, radeon = (self.add(kind) for kind in (NVIDIA, NVIDIA, RDNA3, RDNA3))
        cards = [
            card(radeon.index + 1),
            card(nvidia.index + 1, driver=NVIDIA_DRIVER, serial=int(nvidia.serial)),
        ]
        self.env = environment(self.env, self.folder / "vulkan", cards)
        result = self.part(
            "run", "--fps", 20, "--summary", "summary.json", "--", RENDERER, "--quiet", *FRAME, "--frames", 20
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertNotIn("part-render:", result.stderr)
        governed = {each["id"]: each["share"] for each in self.summary()["gpus"]}
        self.assertEqual(set(governed), {nvidia.id, radeon.address})
        self.assertGreater(min(governed.values()), 0)

    def test_the_run_stays_governed_after_a_card_is_lost(self):
        lost, kept = self.add(RDNA3), self.add(RDNA3)
        cards = [card(lost.index + 1, lost_after=2), card(kept.index + 1)]
        self.env = environment(self.env, self.folder / "vulkan", cards)
        result = self.part(
            "run", "--fps", 20, "--summary", "summary.json", "--", RENDERER, "--quiet", *FRAME, "--frames", 20
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("Simulated card 0 failed", result.stderr)
        self.assertNotIn("ungoverned", result.stderr)
        self.assertEqual(self.summary()["frames"], 20)


if __name__ == "__main__":
    main()
