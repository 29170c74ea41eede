import gc


def main() -> None:
    gc.set_threshold(1_000_000)  # before the imports, whose collections cost 3% of a quick run
    from cfrec import cli

    cli.main()


if __name__ == "__main__":
    main()
