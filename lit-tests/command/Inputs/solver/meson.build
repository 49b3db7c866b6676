project('solver', 'c', default_options: ['buildtype=release'])
executable('solver', 'main.c', link_with: static_library('kernels', 'kernels.c'))
