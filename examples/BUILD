cc_binary(
    name = "demo",
    srcs = [
        "demo.cc",
        "sensor_array.h",
    ],
    deps = ["//:covey"],
)
