from .start import main

if __name__ == "__main__":  # backfill's processes import this too
    main()
