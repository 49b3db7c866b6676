# CC=clang-22 meson setup build && meson compile -C build
project('sharpen', 'c', default_options: ['buildtype=release'])

executable('sharpen', '../sharpen.c', dependencies: dependency('sluice'))
