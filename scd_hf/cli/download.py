"""Fetch the public corpora, with checksums and credit."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data_dir", required=True, metavar="DIR", help="each corpus gets a folder in it")
    parser.add_argument("--corpora", nargs="+", metavar="NAME", help="such as benchmark or semeval2016; by default all")
    parser.add_argument("--base_url", metavar="URL", help="a mirror of GitHub's raw files")


def run(options: argparse.Namespace) -> None:
    from scd_hf.corpora.downloads.download import RAW_GITHUB, download

    download(options.data_dir, options.corpora, options.base_url or RAW_GITHUB)
