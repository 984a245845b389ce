debian chromium chromium-driver fonts-dejavu-core
