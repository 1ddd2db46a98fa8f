"""Gathers sources and built files in one directory."""

def copy_files(name, srcs, directory):
    native.genrule(
        name = name,
        srcs = srcs,
        outs = [directory + "/" + src.split("/")[-1] for src in srcs],
        cmd = "cp $(SRCS) $(RULEDIR)/" + directory,
    )
