"""acl-validate include-dir"""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = 'For example: cc -shared -fPIC -I"$(acl-validate include-dir)" mine.c -o libmine.so'


def main(args: argparse.Namespace) -> int:
    print(Path(__file__).resolve().parents[1] / "include")
    return 0
