"""The MovieLens editions that can be downloaded."""

OFFICIAL_FOLDER = "https://files.grouplens.org/datasets/movielens"
LICENCE = (
    "MovieLens is by GroupLens Research, University of Minnesota. Its terms are in the zip's "
    "README: cite it, and do not use it commercially without their permission. "
    "ml-100k, ml-1m, ml-10m, ml-20m and ml-25m may not be redistributed."
)

# Each with its checksum.
EDITIONS: dict[str, str | None] = {
    "ml-latest-small": None,  # GroupLens may change this one
    "ml-100k": "sha256:50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229",
    "ml-1m": "sha256:a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20",
    "ml-10m": "md5:ce571fd55effeba0271552578f2648bd",
    "ml-20m": "sha256:96f243c338a8665f6bcc89c53edf6ee39162a846940de6b7c8c48aeada765ff3",
    "ml-25m": "sha256:8b21cfb7eb1706b4ec0aac894368d90acf26ebdfb6aced3ebd4ad5bd1eb9c6aa",
    "ml-32m": "md5:d472be332d4daa821edc399621853b57",
}
