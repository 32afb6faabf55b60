namespace check {

inline size_t from_base64(const char* text, uint8_t* bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t size = 0;
    for (unsigned word = 0, bits = 0; *text && *text != '='; ++text) {
        word = word << 6 | static_cast<unsigned>(std::strchr(digits, *text) - digits);
        if ((bits += 6) >= 8) bytes[size++] = static_cast<uint8_t>(word >> (bits -= 8));
    }
    return size;
}

inline void load(Array& array, const char* text) { array.upload(from_base64(text, array.host)); }

// A result's elements. `values` lists every value of an 8-bit float, and is null for other types.
struct Format {
    int bits;
    bool is_signed;
    int fraction_bits; // 0 for integers
    const float* values;

    uint64_t code(const uint8_t* bytes, size_t index) const
    {
        uint64_t word = 0;
        std::memcpy(&word, bytes + index * bits / 8, (bits + 7) / 8);
        return bits == 4 ? word >> index % 2 * 4 & 15 : word;
    }
    double value(uint64_t code) const
    {
        if (values) return values[code];
        const int unused = 64 - bits;
        if (!fraction_bits) return is_signed ? double(static_cast<int64_t>(code << unused) >> unused) : double(code);
        const int top = (1 << (bits - 1 - fraction_bits)) - 1, exponent = code >> fraction_bits & top;
        const uint64_t one = 1ull << fraction_bits, fraction = code & (one - 1);
        double size = exponent ? __builtin_ldexp(double(one + fraction), exponent - top / 2 - fraction_bits)
                               : __builtin_ldexp(double(fraction), 1 - top / 2 - fraction_bits);
        if (exponent == top) size = fraction ? __builtin_nan("") : __builtin_inf();
        return code >> (bits - 1) ? -size : size;
    }
};

// Compares every element, the ones that the kernel leaves alone too, and shows the first that differ.
inline bool matches(const char* name, Array& array, Format format, size_t rows, size_t columns, const char* text)
{
    uint8_t* expected = new uint8_t[array.size];
    from_base64(text, expected);
    array.download();
    size_t wrong = 0;
    double largest = 0;
    for (size_t index = 0; index < rows * columns; ++index) {
        const uint64_t got = format.code(array.host, index), wanted = format.code(expected, index);
        if (got == wanted) continue;
        const double error = format.value(got) - format.value(wanted);
        if (__builtin_fabs(error) > largest) largest = __builtin_fabs(error);
        if (++wrong > 8) continue;
        std::printf("%s, row %zu, column %zu: got %.10g (%#llx), expected %.10g (%#llx), off by %.10g\n", name,
            index / columns, index % columns, format.value(got), static_cast<unsigned long long>(got),
            format.value(wanted), static_cast<unsigned long long>(wanted), error);
    }
    delete[] expected;
    if (wrong) std::printf("%s: %zu of %zu elements differ, by up to %.10g\n", name, wrong, rows * columns, largest);
    else std::printf("%s: all %zu elements match\n", name, rows * columns);
    return !wrong;
}

} // namespace check
