"""Fine-tunes the top two blocks of a transformer with BOLT's training loop, inside a method's fit.

It needs the extra `train`. `bolt_encoders.training` has the other parts: see `Stage` for early
stopping and for work between epochs, and `supervised.train_classifier` for a plain classifier.
"""

from bolt_encoders.training.loop import Stage
from bolt_encoders.training.losses import contrastive
from bolt_encoders.training.plan import Plan
from bolt_encoders.training.sampling import shuffled
from bolt_encoders.training.supervised import Examples
from bolt_encoders.training.trainer import training
from bolt_encoders.training.transformer import TrainableTransformer
from bolt_encoders.training.tuned import TunedEncoder, Tuning


def fine_tune(encoder, data, seed):
    """Return an encoder that draws the texts of each class in `data.train` together.

    To save it with your method, keep its `tuning` in an annotated attribute that ends in `_`.
    `TunedEncoder(encoder, tuning)` restores it.
    """
    # These arguments identify the fit, so that an interrupted one finds its checkpoints again.
    # Add your method's class, and an edit to its code makes training start afresh.
    with training(encoder, seed, "my-method", data.train) as trainer:
        model = TrainableTransformer(TunedEncoder(encoder, Tuning("mean")), trains=2)
        train = Examples(model.prepare(data.train.texts), data.train.labels)

        def loss(rows):
            tokens, labels = train.batch(rows, trainer.device)
            return contrastive(model(tokens), labels[:, None] == labels, temperature=0.1)

        plan = Plan(epochs=2, learning_rate=5e-5, warm_up=0.1)
        batches = shuffled(len(train), 32)
        trainer.train(Stage(name="features", model=model, plan=plan, batches=batches, loss=loss))
    return model.tuned()
