namespace check {

inline void require_file(bool succeeded, const char* path)
{
    if (!succeeded) {
        std::perror(path);
        std::exit(1);
    }
}

inline void load(Array& array, const char* path)
{
    std::FILE* file = std::fopen(path, "rb");
    require_file(file, path);
    array.upload(std::fread(array.host, 1, array.size, file));
    std::fclose(file);
}

inline void store(Array& array, const char* path)
{
    array.download();
    std::FILE* file = std::fopen(path, "wb");
    require_file(file && std::fwrite(array.host, 1, array.size, file) == array.size && !std::fclose(file), path);
}

} // namespace check
