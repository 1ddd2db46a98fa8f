cc_binary(
    name = "demo",
    srcs = [
        "beams.h",
        "demo.cc",
        "sensor_array.h",
    ],
    deps = ["//:covey"],
)
