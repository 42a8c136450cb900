// Counts the kernels in PyTorch traces: about the least that a reader of this JSON must do.
#include <cstdio>
#include <fcntl.h>
#include <simdjson.h>
#include <sys/stat.h>
#include <unistd.h>
#include <vector>

// Reuses one buffer, so that page faults are paid for once.
static simdjson::padded_string_view load(const char *path, std::vector<char> &buffer)
{
    struct stat file = {};
    int fd = open(path, O_RDONLY);

    if (fd < 0 || fstat(fd, &file) != 0)
        throw simdjson::simdjson_error(simdjson::IO_ERROR);
    auto size = static_cast<size_t>(file.st_size);
    buffer.resize(size + simdjson::SIMDJSON_PADDING);
    for (size_t done = 0; done < size;) {
        ssize_t count = read(fd, buffer.data() + done, size - done);
        if (count <= 0)
            throw simdjson::simdjson_error(simdjson::IO_ERROR);
        done += static_cast<size_t>(count);
    }
    close(fd);
    return simdjson::padded_string_view(buffer.data(), size, buffer.size());
}

int main(int argc, char **argv)
try {
    simdjson::ondemand::parser parser;
    std::vector<char> buffer;
    size_t kernels = 0;

    for (int i = 1; i < argc; i++) {
        simdjson::ondemand::document trace = parser.iterate(load(argv[i], buffer));
        for (auto event : trace["traceEvents"]) {
            std::string_view cat;
            if (event["cat"].get(cat) == simdjson::SUCCESS && cat == "kernel")
                kernels++;
        }
    }
    std::printf("%zu\n", kernels);
    return 0;
} catch (const std::exception &error) {
    std::fprintf(stderr, "simdjson_kernels: %s\n", error.what());
    return 1;
}
