"""The commands of the manual that cannot run as printed, and what runs in their place."""

import re

# Pictures that the pages name, and that are not distributed. A simulated sky takes their names.
SKIES = ["M31.fits", "cube.fits", "galaxies.fits"]
SKIES += ["galaxy10_train.fits.gz", "sdss_train.fits.gz"]

# Why, the whole command, and its stand-in. The last of a repeated option counts.
STAND_INS = [
    (
        "runs these tests, or takes minutes",
        r"(\./quickstart|\.ci/run|\.ci/clean-root)( .*)?",
        r'bash -n "$SOURCE/\1"',
    ),
    (
        "needs root, a GPU or peers, or changes the checkout",
        r"(?:sudo )?make -C build (.*)",
        r'make --dry-run -C "$BUILD" \1 >/dev/null',
    ),
    (
        "needs the package index; .ci/wheel runs it on the finished build",
        r"(?:VICLEAN_BUILD=build )?(pip (?:install|wheel --no-deps) \.)",
        r'grep -qF "\1" "$SOURCE/.ci/wheel"',
    ),
    ("needs a GPU machine", r"(rsync|ssh) .*", "true"),
    ("needs Slurm", r"srun .*?(viclean .*)", r"SLURM_CPUS_PER_TASK=1; mpirun -n 2 \1"),
    ("goes on with hours of training", r"viclean train .*--resume", r"\g<0> --steps 2"),
    (
        "trains for minutes or hours",
        r"(mpirun .*)?viclean train .*",
        r"\g<0> --device cpu --steps 1 --batch 4 --imsize 16",
    ),
    ("takes up to 5,000 steps", r"viclean image .*--network paper.*", r"\g<0> --steps 2"),
    ("needs a GPU", r"viclean image .*--device gpu", r"\g<0> --device auto"),
]


def stand_in(command: str) -> tuple[str | None, str]:
    """The reason, if the command has a stand-in, and what to run."""
    for reason, pattern, replacement in STAND_INS:
        if found := re.fullmatch(pattern, command):
            return reason, found.expand(replacement)
    return None, command
