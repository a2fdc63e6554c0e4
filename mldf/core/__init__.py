"""What every layer uses: errors, atomic writes, threads, progress and the kernel decorator."""
