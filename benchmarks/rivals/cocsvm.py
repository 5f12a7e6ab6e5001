"""A one-class support vector machine on the code of a convolutional autoencoder."""

import torch
from torch.nn.functional import mse_loss

from benchmarks.rivals import dcgan, ocsvm


def score(train, test):
    train, test = dcgan.resized(train), dcgan.resized(test)
    encode = dcgan.encoder(train.shape[1]).append(torch.nn.Tanh())
    decode = dcgan.decoder(train.shape[1])
    dcgan.fit([encode, decode], lambda batch: mse_loss(decode(encode(batch)), batch), train)
    with torch.no_grad():
        return ocsvm.score(encode(train).numpy(), encode(test).numpy())
