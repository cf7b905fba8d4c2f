"""The metadata is in setup.cfg. This only makes editable installs copy `deap_hpo.pth`, as plain ones do."""

from setuptools import Distribution, setup


class WithDataFiles(Distribution):
    has_data = Distribution.has_data_files  # the name that setuptools' editable build asks for


setup(distclass=WithDataFiles)
