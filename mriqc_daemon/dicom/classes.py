"""The SOP classes and transfer syntaxes that the node speaks."""

from pydicom import uid

MR_IMAGE_CLASSES = (
    uid.MRImageStorage,
    uid.EnhancedMRImageStorage,
    uid.LegacyConvertedEnhancedMRImageStorage,
)
MR_CLASSES = (*MR_IMAGE_CLASSES, uid.MRSpectroscopyStorage, uid.EnhancedMRColorImageStorage)
"""These get a result. Any other storage class is accepted, counted and dropped."""

MR_TRANSFER_SYNTAXES = (
    uid.ExplicitVRLittleEndian,
    uid.ImplicitVRLittleEndian,
    uid.JPEGLSLossless,
    uid.JPEGLosslessSV1,
    uid.JPEGLossless,
    uid.RLELossless,
    uid.JPEG2000Lossless,
    uid.HTJ2KLossless,
    uid.HTJ2KLosslessRPCL,
    uid.DeflatedExplicitVRLittleEndian,
    uid.ExplicitVRBigEndian,
    uid.JPEG2000,
    uid.HTJ2K,
    uid.JPEGLSNearLossless,
    uid.JPEGExtended12Bit,
    uid.JPEGBaseline8Bit,
)
"""Most wanted first, so lossy ones only when nothing else is offered."""

REPORT_TRANSFER_SYNTAXES = (uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian)


def report_class(*, comprehensive: bool) -> uid.UID:
    return uid.ComprehensiveSRStorage if comprehensive else uid.EnhancedSRStorage
