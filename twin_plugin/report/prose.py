"""What every report says in the same words."""

METHOD = (
    "The surface was reconstructed in 3D from overlapping photos. A neural network found the cracks in each photo, and "
    "the photos that could show a place were compared, to confirm each crack and measure it.",
    "Only cracks are detected. Spalls, corrosion, exposed bars, leaks and the depth of cracks are not, and appear only "
    "where the inspector drew them. Straight hairlines, and cracks along edges or under paint, can be missed, and pen "
    "marks can be taken for cracks. This report is no assessment of the structure's safety.",
    "A width is the largest that holds over a stretch of the crack. The figure after ± is one standard deviation: the "
    "true width lies within twice that about 19 times in 20. Against gauge readings on real cracks, widths err by 0.3 "
    "pixels on average. They are not corrected for temperature or moisture.",
)
ON_GRADES = (
    "Grades compare the width with the limits of the named standard, which are in millimetres. Design limits are not "
    "limits for assessment."
)
ON_ELEMENTS = (
    "A crack counts on each element that it crosses. 'Sure from' is the finest crack that would have been found on "
    "nine tenths of what was inspected there."
)
NOT_SHOWN = (
    "No photo shows these faces of the model well enough. Buried, covered and indoor faces were not inspected either."
)
ALL_SHOWN = "The photos show every open face of the model. Buried, covered and indoor faces were not inspected."
NO_MODEL = "There is no model of the whole structure. Only the surfaces in the 3D view were inspected."
