"""PyTorch and torchvision. `--backend torch:cuda` chooses a device."""

TARGET = "cpu"
REQUIRES = ("torch", "torchvision")
