import java.io.BufferedReader;
import java.io.FileReader;
import java.util.Arrays;
import weka.core.Instances;
import weka.filters.supervised.attribute.Discretize;

/** Prints Weka's MDL cuts for each column of an ARFF file, without rewriting its rows. */
public class WekaCuts extends Discretize {
    public static void main(String[] arguments) {
        try {
            Instances rows = new Instances(new BufferedReader(new FileReader(arguments[0])));
            rows.setClassIndex(rows.numAttributes() - 1);
            WekaCuts filter = new WekaCuts();
            filter.setInputFormat(rows);
            for (int row = 0; row < rows.numInstances(); row++) {
                filter.input(rows.instance(row));
            }
            filter.calculateCutPoints();
            for (int column = 0; column < rows.classIndex(); column++) {
                double[] cuts = filter.getCutPoints(column);
                System.out.println(cuts == null ? "[]" : Arrays.toString(cuts));
            }
        } catch (Exception error) {
            throw new RuntimeException(error);
        }
    }
}
